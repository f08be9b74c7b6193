"""Working out where things go in the dashboard's pictures. The templates turn that into SVG."""
