"""Finding the functions, tests and comments of a source file, and altering them."""
