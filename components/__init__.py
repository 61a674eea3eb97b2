"""The page: a module per tab, plus shared widgets. Holds no maths."""
