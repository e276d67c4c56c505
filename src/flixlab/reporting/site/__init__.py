"""The HTML report, built from saved tables and executed notebooks alone."""
