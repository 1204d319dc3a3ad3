"""Problems as sums of terms: their duals, routes, certificates and diagnoses."""
