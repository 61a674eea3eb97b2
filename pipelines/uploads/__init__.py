"""Files as people bring them: zips, text in any encoding, and notes on what was skipped."""
