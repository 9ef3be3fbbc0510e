package redact

// # Logs and secrets
//
// Environments are stored by name only. These become [redacted] in logs, spans, errors, stored commands and reports, also where
// the system echoes them escaped for a URL or JSON:
//
//   - values from ${env.*}, and captured tokens;
//   - values under a secret name in env, the caller's environment, a command's flags, a query, a header or gRPC metadata;
//   - passwords in URLs and DSNs.
//
// Those from variables and commands are also found in base64, as Basic authentication sends them.
//
// Each item gives: names; examples.
//   - Secret: DB_PASSWORD, PGPASSWORD, apiToken, --client-secret, key, sig, Ocp-Apim-Subscription-Key, Cookie
//   - Not secret: monkey, KEYSPACE, MAX_TOKENS, PWD, sort_key, TOKEN_URL, PASSWORD_FILE
//
// Echoes are not looked for if the value is under four characters, or is part of a process's name or of an SLO. Unless it comes
// from ${env.*}, the same goes for a common word such as true or postgres, a number of up to five digits, a file's name, and
// the name of a user or database in env. After 32 MiB of captured tokens later ones are not looked for, which a warning says. A
// log probe sees the output before it is blanked. Profiles are stored as they come. Pass a secret that has no telling name, as
// in mysql -pVALUE, through ${env.*}.
