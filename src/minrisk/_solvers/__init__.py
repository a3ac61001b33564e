"""One algorithm a file, on screened float64 rows."""
