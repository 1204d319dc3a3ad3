"""What the estimator families share: long-run covariances, resampling and parallel runs."""
