"""One run from start to record, scored and judged the same way for every method."""
