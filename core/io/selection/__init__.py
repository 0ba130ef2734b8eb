"""Choose among the sheets and stacked tables of a file, and join those that continue each other."""
