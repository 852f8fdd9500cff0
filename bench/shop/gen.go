//go:build ignore

// Command gen writes a repeatable stream of a web shop: go run gen.go DIR EVENTS.
//
// Of ten events, seven are clicks in CSV with quotes, two are orders in JSON with spaces,
// escapes, nesting and keys in any order, and one is a Debezium change to the stock. Keys
// are text, and skewed. Each event has a millisecond of its own, and comes up to three
// seconds out of order. Clicks and orders are dealt into two files each.
package main

import (
	"bufio"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	disorder = 3000
	products = 50_000
)

var (
	rng       = rand.New(rand.NewPCG(3, 4))
	start     = time.Date(2026, 6, 1, 9, 58, 0, 0, time.UTC)
	countries = strings.Fields("de fr us gb jp br in ca es it nl se pl mx kr au")
	cities    = []string{"München", `São Paulo`, "Lyon", "東京", "Leeds", `L\u0027Aquila`, "Austin", "Malmö"}
	notes     = []string{"", `leave at the \"back\" door`, `ring twice\nthen wait`, `gift \u2764 no invoice`, `C:\\orders\\batch`, "call first"}
	referrers = []string{"", "direct", `"mail, ""sale"" issue"`, `"search: shoes, red"`, "partner.example", `"say ""hello"""`}
	files     []*bufio.Writer
)

func main() {
	dir := os.Args[1]
	events, err := strconv.Atoi(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	clicks, orders, stock := table(dir, "clicks", 2), table(dir, "orders", 2), table(dir, "stock", 1)
	stocked := make([]string, products)
	for first := 0; first < events; first += disorder {
		for _, offset := range rng.Perm(min(disorder, events-first)) {
			n := first + offset
			ts := start.Add(time.Duration(n) * time.Millisecond).Format("2006-01-02 15:04:05.000")
			visitor := fmt.Sprintf("v-%08x", uint32(n/20+skewed(5000))*2654435761)
			switch part := rng.IntN(2); {
			case n%10 < 7:
				fmt.Fprintf(clicks[part], "%s,\"/p/%d?tags=a,b\",%s,%s,%d,%s\n",
					visitor, skewed(20_000), pick(referrers), countries[skewed(len(countries))], rng.IntN(5000), ts)
			case n%10 < 9:
				fmt.Fprintln(orders[part], order(n, visitor, ts))
			default:
				fmt.Fprintln(stock[0], restock(stocked))
			}
		}
	}
	for _, f := range files {
		if err := f.Flush(); err != nil {
			log.Fatal(err)
		}
	}
}

func order(n int, visitor, ts string) string {
	fields := []string{
		fmt.Sprintf(`"order_id": "o-%d"`, n), fmt.Sprintf(`"visitor": "%s"`, visitor), fmt.Sprintf(`"sku": "sku-%d"`, skewed(products)),
		`"amount": ` + money(), fmt.Sprintf(`"qty" : %d`, 1+rng.IntN(5)), fmt.Sprintf(`"ts": "%s"`, ts), fmt.Sprintf(`"note": "%s"`, pick(notes)),
		fmt.Sprintf(`"ship": { "city": "%s", "country": "%s" }`, pick(cities), pick(countries)),
		`"client": {"app": [1, 2, {"beta": true}], "build": null}`,
	}
	rng.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	return "{ " + strings.Join(fields, ", ") + " }"
}

func restock(stocked []string) string {
	sku := skewed(products)
	before := stocked[sku]
	after := fmt.Sprintf(`{"sku":"sku-%d","warehouse":"w%d","units":%d,"price":%s}`, sku, rng.IntN(40), rng.IntN(500), money())
	op := "u"
	switch stocked[sku] = after; {
	case before == "":
		before, op = "null", "c"
	case rng.IntN(10) == 0:
		after, op, stocked[sku] = "null", "d", ""
	}
	return fmt.Sprintf(`{"before":%s,"after":%s,"source":{"table":"stock"},"op":"%s"}`, before, after, op)
}

// skewed returns a number below n, of which the small ones are far more likely.
func skewed(n int) int { return int(math.Pow(rng.Float64(), 3) * float64(n)) }

func money() string { return fmt.Sprintf("%d.%02d", rng.IntN(900), rng.IntN(100)) }

func pick(choices []string) string { return choices[rng.IntN(len(choices))] }

func table(dir, name string, parts int) []*bufio.Writer {
	if err := os.MkdirAll(filepath.Join(dir, name), 0o755); err != nil {
		log.Fatal(err)
	}
	for part := range parts {
		f, err := os.Create(filepath.Join(dir, name, "part-"+strconv.Itoa(part)))
		if err != nil {
			log.Fatal(err)
		}
		files = append(files, bufio.NewWriterSize(f, 1<<20))
	}
	return files[len(files)-parts:]
}
