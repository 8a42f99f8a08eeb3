-- The demo's source. seq_1_to_N is MariaDB's table of the numbers from 1 to N.
CREATE TABLE customers (
	id INT PRIMARY KEY,
	email VARCHAR(80) NOT NULL UNIQUE,
	name VARCHAR(80) NOT NULL
);
CREATE TABLE orders (
	id INT PRIMARY KEY,
	customer INT NOT NULL,
	total DECIMAL(10,2) NOT NULL,
	placed DATETIME NOT NULL,
	note TEXT,
	FOREIGN KEY (customer) REFERENCES customers (id)
);
INSERT INTO customers SELECT seq, CONCAT('c', seq, '@example.com'), CONCAT('Customer ', seq) FROM seq_1_to_2000;
INSERT INTO orders
	SELECT seq, seq MOD 2000 + 1, seq * 37 MOD 20000 / 100, '2024-01-01' + INTERVAL seq MINUTE, NULL FROM seq_1_to_100000;
