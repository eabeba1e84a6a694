"""Holds the collection's version, for the programs on a node. A test keeps it equal to the one in galaxy.yml."""

VERSION = "0.4.0"
