"""A module for each format of label file. They know what is in a file, not where files lie."""
