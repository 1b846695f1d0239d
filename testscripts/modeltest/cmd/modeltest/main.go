// Command modeltest serves a script, for trying a renderer by hand:
//
//	go run ./testscripts/modeltest/cmd/modeltest -addr 127.0.0.1:8099 script.txt
//	OPENAI_BASE_URL=http://127.0.0.1:8099 berth -m openai/scripted
//
// Each line on stdin releases the hold of that name. It runs until it is interrupted.
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/berth/berth/testscripts/modeltest"
)

func main() {
	address := flag.String("addr", "127.0.0.1:0", "the address to listen on")
	flag.Parse()
	if err := serve(*address, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "modeltest:", err)
		os.Exit(1)
	}
}

func serve(address string, files []string) error {
	var script string
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		script += string(text) + "\n\n"
	}
	server, err := modeltest.Listen(address, script)
	if err != nil {
		return err
	}
	defer server.Close()
	fmt.Println("OPENAI_BASE_URL=" + server.URL)
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			server.Release(strings.TrimSpace(lines.Text()))
		}
	}()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	<-ctx.Done()
	return server.Err()
}
