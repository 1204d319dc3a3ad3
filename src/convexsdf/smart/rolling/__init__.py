"""Out-of-sample studies: fit on a window, hold the weights, move on."""
