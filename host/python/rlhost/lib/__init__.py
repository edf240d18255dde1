"""The extension module, which locates the bundled plugins relative to this directory."""
