// River with the Firebase Admin SDK, as a peer in the benchmark. See ../README.md.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

const insertBatch = 10_000

var (
	database    = flag.String("database", "", "a connection string")
	fcmURL      = flag.String("fcm-url", "", "work: the emulator")
	caFile      = flag.String("ca-file", "", "work: the emulator's certificate")
	credentials = flag.String("credentials", "", "work: the emulator's key file")
	workers     = flag.Int("workers", 2000, "work: how many jobs run at once")
	users       = flag.Int64("users", 0, "insert: one job each for users 1 to this")
	content     = flag.String("content", "", "insert: the job's other arguments, as JSON")
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// work delivers from each SIGUSR1 to the next SIGUSR2.
func work(ctx context.Context, pool *pgxpool.Pool) {
	driver := riverpgxv5.New(pool)
	must(must(rivermigrate.New(driver, nil)).Migrate(ctx, rivermigrate.DirectionUp, nil))
	kinds := river.NewWorkers()
	river.AddWorker(kinds, &pushWorker{tokens: startTokenLookups(ctx, pool), streams: openStreams(ctx)})
	client := must(river.NewClient(driver, &river.Config{
		Queues:        map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: *workers}},
		Workers:       kinds,
		FetchCooldown: 2 * time.Millisecond,
		JobTimeout:    -1,
	}))
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1, syscall.SIGUSR2)
	log.Print("ready")
	for received := range signals {
		if received == syscall.SIGUSR1 {
			check(client.Start(ctx))
		} else {
			check(client.Stop(ctx))
		}
		log.Print("switched")
	}
}

// insert records the whole audience in one transaction.
func insert(ctx context.Context, pool *pgxpool.Pool) {
	client := must(river.NewClient(riverpgxv5.New(pool), &river.Config{}))
	var job push
	check(json.Unmarshal([]byte(*content), &job))
	check(pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		batch := make([]river.InsertManyParams, 0, insertBatch)
		for job.User = 1; job.User <= *users; job.User++ {
			batch = append(batch, river.InsertManyParams{Args: job})
			if len(batch) == insertBatch || job.User == *users {
				must(client.InsertManyFastTx(ctx, tx, batch))
				batch = batch[:0]
			}
		}
		return nil
	}))
}

func main() {
	flag.Parse()
	commands := map[string]func(context.Context, *pgxpool.Pool){"work": work, "insert": insert}
	command, known := commands[flag.Arg(0)]
	if !known || *database == "" {
		log.Fatal("usage: river-peer -database CONNINFO [flags] work|insert")
	}
	ctx := context.Background()
	command(ctx, must(pgxpool.New(ctx, *database+" pool_max_conns=10")))
}
