"""`format("jdbc")`: PostgreSQL, MySQL and SQLite, by their JDBC URLs, through SQLAlchemy."""
