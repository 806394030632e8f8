"""What the tests and the measuring tools share."""
