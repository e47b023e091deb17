// Package wire speaks Orca's protocols for the stand-in and the harness. It shares no code with
// package orcaclient, so that a mistake in one is not mirrored in the other.
package wire

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Object is a JSON object. As in Orca, a field of the wrong type reads as absent.
type Object map[string]any

// ToObject returns a deep copy of v's JSON form.
func ToObject(v any) (Object, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	var object Object
	return object, json.Unmarshal(data, &object)
}

// Text returns a string field.
func (o Object) Text(key string) string {
	text, _ := o[key].(string)
	return text
}

// Bool returns a boolean field.
func (o Object) Bool(key string) bool { return o[key] == true }

// Int returns a decoded number, or fallback when there is none.
func (o Object) Int(key string, fallback int) int {
	if number, ok := o[key].(float64); ok {
		return int(number)
	}
	return fallback
}

// Object returns a decoded object.
func (o Object) Object(key string) Object {
	object, _ := o[key].(map[string]any)
	return object
}

// List returns a decoded array.
func (o Object) List(key string) []any {
	list, _ := o[key].([]any)
	return list
}

// Objects returns the objects of a decoded array.
func (o Object) Objects(key string) []Object {
	var objects []Object
	for _, item := range o.List(key) {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// Request is one call.
type Request struct {
	ID              string `json:"id"`
	AuthToken       string `json:"authToken,omitempty"`
	DeviceToken     string `json:"deviceToken,omitempty"`
	Method          string `json:"method"`
	Params          Object `json:"params,omitempty"`
	ContractVersion int    `json:"orchestrationContractVersion,omitempty"`
	RequestID       string `json:"orchestrationRequestId,omitempty"`
	Capability      string `json:"orchestrationCapability,omitempty"`
}

// Reply is the answer to a call, and also what the CLI prints.
type Reply struct {
	ID     string `json:"id"`
	OK     bool   `json:"ok"`
	Result Object `json:"result,omitempty"`
	Error  *Error `json:"error,omitempty"`
	Meta   Object `json:"_meta,omitempty"`
}

// Outcome returns the result or the error.
func (r Reply) Outcome() (Object, error) {
	if r.Error != nil {
		return nil, r.Error
	}
	return r.Result, nil
}

// Error is a failure with Orca's code for it.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Data    Object `json:"data,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error with a message.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Bare returns an Error whose message is its code.
func Bare(code string) *Error { return &Error{Code: code, Message: code} }

// AsError gives an error without a code Orca's catch-all one.
func AsError(err error) *Error {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded
	}
	return &Error{Code: "runtime_error", Message: err.Error()}
}
