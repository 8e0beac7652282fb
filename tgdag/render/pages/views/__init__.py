"""What a picture shows, as plain data: the graph, its layout and a run."""
