"""The collection's version, for the programs on a node. A test keeps it equal to galaxy.yml's."""

VERSION = "0.3.0"
