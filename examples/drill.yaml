# eyehand run table-tennis --drill examples/drill.yaml
- {target: [0.45, -0.3], topspin: -50, serve: true}
- {target: [1.0, 0.4], topspin: 150}
- {target: [1.1, -0.4], pace: 5.5}
- {target: [0.6, 0.0], topspin: -100}
- {target: [0.8, 0.3], sidespin: 80}
