"""What the tests of a run did, as told by their runners."""
