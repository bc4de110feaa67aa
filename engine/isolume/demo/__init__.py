"""The demo, written on the public interface alone."""
