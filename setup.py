"""Finds the packages. pyproject.toml cannot, since two of them lie outside `engine`."""

from setuptools import find_packages, setup

setup(packages=[*find_packages("engine"), "isolume.assets", "isolume.shaders"])
