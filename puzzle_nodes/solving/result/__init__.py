"""From the clusters that the search has grown to a layout: verify, label and arrange them."""
