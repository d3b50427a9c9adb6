"""TensorFlow 1: a hand-written loop over Session.run."""

import tensorflow as tf

with tf.Graph().as_default(), tf.Session() as session:
    weight = tf.get_variable("weight", initializer=1.0)
    loss = tf.square(weight)
    with tf.control_dependencies([loss]):
        train_op = tf.train.GradientDescentOptimizer(0.25).minimize(loss)
    session.run(tf.global_variables_initializer())
    for _ in range(1000):
        session.run([train_op, loss])
    print("weight", session.run(weight))
