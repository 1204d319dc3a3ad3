"""Routes: ways to find a primal-dual pair. They match the traits of terms and grade nothing."""
