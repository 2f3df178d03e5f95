apiVersion: v2
name: changegraph
description: Tells the engineer on call which change broke production
type: application
version: 0.2.0
appVersion: "0.2.0"
