package main

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	lookupBatch   = 1000
	lookupQueries = 2
)

type lookup struct {
	user   int64
	answer chan []string
}

// tokenLookups answers all the jobs that are waiting with one query.
type tokenLookups chan lookup

func startTokenLookups(ctx context.Context, pool *pgxpool.Pool) tokenLookups {
	waiting := make(tokenLookups, *workers)
	for range lookupQueries {
		go func() {
			for {
				answer(ctx, pool, waiting.nextBatch())
			}
		}()
	}
	return waiting
}

func (waiting tokenLookups) of(user int64) []string {
	request := lookup{user, make(chan []string, 1)}
	waiting <- request
	return <-request.answer
}

func (waiting tokenLookups) nextBatch() []lookup {
	batch := []lookup{<-waiting}
	for len(batch) < lookupBatch {
		select {
		case request := <-waiting:
			batch = append(batch, request)
		default:
			return batch
		}
	}
	return batch
}

func answer(ctx context.Context, pool *pgxpool.Pool, batch []lookup) {
	ids := make([]int64, len(batch))
	for i, request := range batch {
		ids[i] = request.user
	}
	rows := must(pool.Query(ctx, "SELECT user_id, token FROM device WHERE user_id = ANY ($1)", ids))
	tokens := make(map[int64][]string, len(batch))
	var user int64
	var token string
	must(pgx.ForEachRow(rows, []any{&user, &token}, func() error {
		tokens[user] = append(tokens[user], token)
		return nil
	}))
	for _, request := range batch {
		request.answer <- tokens[request.user]
	}
}
