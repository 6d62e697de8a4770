"""The release number, readable without loading package metadata."""

VERSION = "0.2.0"
