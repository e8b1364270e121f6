"""Support for the tests of other projects."""
