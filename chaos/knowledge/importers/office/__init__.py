"""Word, Excel, CSV and PDF files."""
