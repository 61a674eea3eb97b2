"""A module for each tab, and what several of them share."""
