package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"
)

// A client has connections of its own to the service at url.
type client struct {
	http.Client
	url string
}

func newClient(url string) *client {
	// It drops an idle connection before the server does, which could otherwise cross with a request.
	transport := &http.Transport{IdleConnTimeout: readTimeout / 2}
	return &client{Client: http.Client{Transport: transport, Timeout: 2 * maxTimeout}, url: url}
}

func (c *client) call(ctx context.Context, method, path string, body []byte) (status int, answer []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	response, err := c.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

func (c *client) search(ctx context.Context, body []byte, timeout time.Duration) (int, []byte, error) {
	return c.call(ctx, http.MethodPost, fmt.Sprintf("/search?timeout=%dns", timeout.Nanoseconds()), body)
}

// verify returns an error unless the answer has the very hits that plain Go found.
func (c testCase) verify(status int, answer []byte) error {
	if status != http.StatusOK {
		return fmt.Errorf("a batch of %d queries got status %d: %.300s", len(c.want), status, answer)
	}
	var got [][]hit
	err := json.Unmarshal(answer, &got)
	if err != nil || len(got) != len(c.want) {
		return fmt.Errorf("a batch of %d queries got %d lists of hits: %.300q", len(c.want), len(got), answer)
	}
	for i, want := range c.want {
		if !slices.Equal(got[i], want) {
			return fmt.Errorf("query %d of %d has other hits {ID score} than in plain Go:\ngot  %v\nwant %v",
				i, len(c.want), got[i], want)
		}
	}
	return nil
}
