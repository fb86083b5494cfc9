"""Two other methods, against which the default is measured."""
