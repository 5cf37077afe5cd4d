"""What Python users hold: estimators and results that can predict, report and save."""
