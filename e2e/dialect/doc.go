// Package dialect tests the MySQL dialect through the wire, against MariaDB.
package dialect
