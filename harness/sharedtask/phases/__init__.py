"""Who may submit and who may see what. The site, the terminal and the Python API all ask here."""
