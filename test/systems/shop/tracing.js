// The stock OpenTelemetry set-up. The SDK takes its endpoint and service name from the
// OTEL_* variables that perfcage sets; nothing here knows about perfcage.
const { NodeSDK } = require('@opentelemetry/sdk-node');
const { HttpInstrumentation } = require('@opentelemetry/instrumentation-http');
const { PgInstrumentation } = require('@opentelemetry/instrumentation-pg');

const sdk = new NodeSDK({
  instrumentations: [new HttpInstrumentation(), new PgInstrumentation({ requireParentSpan: true })],
});
sdk.start();

// Node drops the spans that are still queued unless the SDK is shut down.
process.once('SIGTERM', () => sdk.shutdown().finally(() => process.exit(0)));
