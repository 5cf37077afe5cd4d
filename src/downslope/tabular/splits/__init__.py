"""Who is held out from whom."""
