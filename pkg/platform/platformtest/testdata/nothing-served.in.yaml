facts: {served: []}
