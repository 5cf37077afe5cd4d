"""What one fold learns about its columns."""
