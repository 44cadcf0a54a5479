package main

import (
	"context"
	"maps"
	"strconv"
	"time"

	"firebase.google.com/go/v4/messaging"
	"github.com/riverqueue/river"
)

type push struct {
	User  int64             `json:"user"`
	Key   string            `json:"key"`
	Title string            `json:"title"`
	Body  string            `json:"body"`
	Data  map[string]string `json:"data"`
}

func (push) Kind() string { return "push" }

type pushWorker struct {
	river.WorkerDefaults[push]
	tokens  tokenLookups
	streams streams
}

// Work sends the message that notify-sender would, to each of the user's devices.
func (w *pushWorker) Work(_ context.Context, job *river.Job[push]) error {
	id, ttl := strconv.FormatInt(job.ID, 10), 28*24*time.Hour
	message := messaging.Message{
		Notification: &messaging.Notification{Title: job.Args.Title, Body: job.Args.Body},
		Data:         map[string]string{"notify_id": id},
		Android:      &messaging.AndroidConfig{TTL: &ttl, Notification: &messaging.AndroidNotification{Tag: id}},
	}
	maps.Copy(message.Data, job.Args.Data)
	for _, message.Token = range w.tokens.of(job.Args.User) {
		if err := w.streams.send(&message); err != nil {
			return err
		}
	}
	return nil
}
