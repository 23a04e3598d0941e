CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT NOT NULL, city TEXT NOT NULL);
INSERT INTO customers VALUES
  (1, 'Ada Byron', 'ada@example.com', 'London'),
  (2, 'Grace Murray', 'grace@example.com', 'New York'),
  (3, 'Linus Berg', 'linus@example.com', 'Helsinki'),
  (4, 'Margaret Heafield', 'margaret@example.com', 'Boston'),
  (5, 'Ken Lane', 'ken@example.com', 'New York');

CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT NOT NULL, price REAL NOT NULL, stock INTEGER NOT NULL);
INSERT INTO products VALUES
  (1, 'Kettle', 49.5, 12),
  (2, 'Teapot', 18.5, 31),
  (3, 'Anvil', 230.75, 2),
  (4, 'Bucket', 4.25, 140),
  (5, 'Lantern', 27.9, 18),
  (6, 'Ladder', 88.2, 9),
  (7, 'Broom', 11.4, 56);

CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL,
  product_id INTEGER NOT NULL,
  quantity INTEGER NOT NULL,
  status TEXT NOT NULL
);
INSERT INTO orders VALUES
  (1041, 1, 2, 1, 'shipped'),
  (1042, 3, 3, 1, 'paid'),
  (1043, 4, 4, 6, 'paid'),
  (1044, 2, 1, 2, 'cancelled'),
  (1045, 1, 5, 3, 'shipped'),
  (1046, 5, 7, 1, 'shipped'),
  (1047, 2, 6, 1, 'paid'),
  (1048, 3, 4, 10, 'shipped'),
  (1049, 4, 2, 2, 'cancelled');
