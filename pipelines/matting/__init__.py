"""From a hard mask to a cut-out: soft edges, with the old background's colour taken out of them."""
