"""What every stage shares: errors, limits, files, cores and fixed-point arithmetic."""
