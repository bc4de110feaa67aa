"""Carrying out orders: planning routes, avoiding other units and steering."""
