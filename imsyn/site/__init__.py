"""The site: load, link, check, render, write. Also serves and publishes it."""
