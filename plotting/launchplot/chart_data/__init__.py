"""Works out what the charts show. Nothing here reads a file, prints or draws."""
