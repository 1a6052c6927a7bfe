"""The ``symmdp`` command."""
