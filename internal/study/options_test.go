package study

import (
	"reflect"
	"testing"
	"time"
)

func TestEveryOptionOfAPlanComesFromTheCallers(t *testing.T) {
	o := Options{
		CPU: 1, Memory: 2, Uncapped: true, Multiplier: 3, Strict: true, Repeat: "again",
		Labels: map[string]string{"a": "b"}, Shard: 4, Shards: 5, StartAt: time.Unix(6, 0),
	}
	for field, value := range reflect.ValueOf(o.forPlan()).Fields() {
		given := reflect.ValueOf(o).FieldByName(field.Name)
		if field.IsExported() && given.IsValid() && (value.IsZero() || !reflect.DeepEqual(value.Interface(), given.Interface())) {
			t.Errorf("%s is %v, want %v", field.Name, value, given)
		}
	}
}
